-- Says how parallel the workload is.
CREATE MATERIALIZED VIEW _utilization_findings AS
SELECT u.timeline,
    [
        coalesce(
            n.names || ' keeps ' || number_text(u.mean_cpus) || coalesce(' of ' || u.cpus, '') || ' CPUs at useful work on average. '
                || percent_text(100.0 * u.serial_ns / u.elapsed_ns) || ' of its ' || duration_text(u.elapsed_ns) || ' is serial.',
            'Nothing shows when the workload was on a CPU.'),
        CASE WHEN 20 * (u.spin_ns + u.overhead_ns) >= u.cpu_time_ns
            THEN percent_text(100.0 * u.spin_ns / u.cpu_time_ns) || ' of its CPU time is spin, and '
                || percent_text(100.0 * u.overhead_ns / u.cpu_time_ns) || ' overhead in runtimes.' END
    ] AS findings,
    [
        CASE WHEN u.mean_cpus IS NULL THEN 'Sample cpu-clock, or cycles with -F, or trace sched_switch.' END,
        CASE WHEN u.cpus > 1 AND 2 * u.serial_ns > u.elapsed_ns THEN 'More threads help only once the serial part is parallel; `report hotspots --group-by thread` shows who runs it.' END,
        CASE WHEN 5 * u.spin_ns > u.cpu_time_ns THEN 'Spinning threads wait for another thread or the GPU: balance the work, or let them sleep.' END,
        CASE WHEN 5 * u.overhead_ns > u.cpu_time_ns THEN 'Hand the runtime fewer, larger pieces of work.' END,
        CASE WHEN u.mean_cpus < 0.5 THEN '`report off-cpu` shows what the threads wait for.' END
    ] AS advice
FROM _recorded r
LEFT JOIN cpu_utilization u ON u.timeline = r.timeline
LEFT JOIN _workload_names n ON n.timeline = r.timeline
WHERE u.timeline IS NOT NULL;
