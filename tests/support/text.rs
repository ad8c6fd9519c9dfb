//! Lines of ftrace text and events of Chrome JSON. Times are microseconds.

pub fn event(us: i64, cpu: u32, tid: i32, text: &str) -> String {
    format!("{:>16}-{tid:<5} [{cpu:03}] ..... {}.{:06}: {text}\n", format!("t{tid}"), us / 1_000_000, us % 1_000_000)
}

pub fn switch(us: i64, cpu: u32, prev: i32, state: &str, next: i32) -> String {
    let text = format!(
        "prev_comm=t{prev} prev_pid={prev} prev_prio=120 prev_state={state} ==> next_comm=t{next} next_pid={next} next_prio=120"
    );
    event(us, cpu, prev, &format!("sched_switch: {text}"))
}

pub fn wakeup(us: i64, cpu: u32, by: i32, tid: i32) -> String {
    event(us, cpu, by, &format!("sched_wakeup: comm=t{tid} pid={tid} prio=120 target_cpu=000"))
}

/// `request` is the device, the flags, the sector and the count, as in `8,0 W 64 8`.
pub fn block(us: i64, tid: i32, stage: &str, request: &str) -> String {
    let [device, flags, sector, count] = request.split(' ').collect::<Vec<_>>()[..] else { panic!("{request}") };
    let (middle, last) = match stage {
        "rq_complete" | "rq_requeue" => ("() ", "0".to_owned()),
        _ if stage.starts_with("rq_") => ("0 () ", format!("t{tid}")),
        _ => ("", format!("t{tid}")),
    };
    event(us, 0, tid, &format!("block_{stage}: {device} {flags} {middle}{sector} + {count} [{last}]"))
}

/// On thread 7 of process 7, or on device 0. `correlation` ties a call to its work.
pub fn interval(category: &str, name: &str, us: i64, dur: i64, correlation: i64) -> String {
    let id = if category == "kernel" || category.starts_with("gpu_") { 0 } else { 7 };
    format!(
        r#"{{"ph":"X","cat":"{category}","name":"{name}","pid":{id},"tid":7,"ts":{us},"dur":{dur},"args":{{"correlation":{correlation}}}}}"#
    )
}

pub fn chrome(events: &[String]) -> String {
    format!("{{\"traceEvents\":[\n{}\n]}}", events.join(",\n"))
}
