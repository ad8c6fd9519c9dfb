//! What the PyTorch profiler's categories and names mean.

pub(super) enum Category {
    /// Work on the device, with its `gpu_tasks.kind`.
    Device(&'static str),
    /// A call to the GPU's runtime or driver.
    Api,
    /// Any other interval on a thread, with its `tasks.role`.
    Host(&'static str),
    /// The profiler's own span, which tells what time it recorded.
    ProfilerSpan,
    /// Drawn on a device's row, but not work; or the profiler's own work.
    Decoration,
}

pub(super) fn category(name: &[u8]) -> Category {
    // The names in capitals are from before PyTorch 1.13.
    match name {
        b"cpu_op" | b"Operator" => Category::Host("operator"),
        b"kernel" | b"Kernel" => Category::Device("kernel"),
        b"gpu_memcpy" | b"Memcpy" => Category::Device("copy"),
        b"gpu_memset" | b"Memset" => Category::Device("fill"),
        b"cuda_runtime" | b"cuda_driver" | b"xpu_runtime" | b"xpu_driver" | b"Runtime" => Category::Api,
        b"python_function" => Category::Host("function"),
        b"Trace" => Category::ProfilerSpan,
        b"gpu_user_annotation" | b"cuda_sync" | b"overhead" | b"cuda_profiler_range" => Category::Decoration,
        _ => Category::Host("annotation"),
    }
}

/// `python3`, from `thread 624 (python3)`.
pub(super) fn thread_name(label: &str) -> &str {
    let inner = label.strip_prefix("thread ").and_then(|rest| rest.split_once(" (")?.1.strip_suffix(')'));
    inner.unwrap_or(label)
}
