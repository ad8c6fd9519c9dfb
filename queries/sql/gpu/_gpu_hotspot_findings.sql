-- Names the work with the most time, and the busiest engine.
CREATE MATERIALIZED VIEW _gpu_hotspot_findings AS
SELECT h.timeline,
    [
        short_name(h.name) || ' takes the most GPU time: ' || CASE WHEN h.measured THEN '' ELSE 'at most ' END || duration_text(h.total_ns)
            || ' in ' || number_text(h.count) || CASE WHEN h.count = 1 THEN ' run, ' ELSE ' runs, ' END || percent_text(h.percent) || ' of all.',
        'The busiest engine is ' || e.engine || ' of GPU ' || e.device || ': ' || CASE WHEN e.measured THEN '' ELSE 'at most ' END
            || duration_text(e.busy_ns) || ', ' || percent_text(e.percent) || ' of the time.'
    ] AS findings,
    [
        CASE WHEN NOT e.measured THEN 'The driver did not record when work starts. For i915, a kernel with CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS does.' END,
        '`report cpugpu-concurrency` says whether faster GPU work would shorten the run.'
    ] AS advice
FROM (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY total_ns DESC, name) AS place FROM gpu_hotspots) h
JOIN (SELECT *, row_number() OVER (PARTITION BY timeline ORDER BY busy_ns DESC, device, engine) AS place FROM gpu_engines) e
    ON e.timeline = h.timeline AND e.place = h.place
WHERE h.place = 1;
