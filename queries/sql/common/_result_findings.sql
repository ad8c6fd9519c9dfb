-- What the summary says of a timeline that has no verdict and no hotspots.
CREATE MATERIALIZED VIEW _result_findings AS
SELECT t.timeline,
    ['This timeline spans ' || duration_text(t.dur) || ', and has no samples, GPU work or block requests to give a verdict on.'] AS findings,
    ['Import a perf.data, a PyTorch trace or an ftrace recording of the same run into this result.'] AS advice
FROM chosen.timelines t
LEFT ANTI JOIN (
    SELECT timeline FROM coverage WHERE kind IN ('gpu', 'block') UNION ALL SELECT DISTINCT timeline FROM functions
) judged ON judged.timeline = t.timeline;
