-- For each thread, the innermost task at each instant.
CREATE VIEW _task_pieces AS
SELECT timeline, tid, piece['ts'] AS ts, piece['dur'] AS dur, name AS task
FROM (
    SELECT timeline, tid, name, unnest(spans) AS piece
    FROM (
        SELECT timeline, tid, name, self_spans(ts, dur) OVER (PARTITION BY timeline, tid) AS spans
        FROM once.tasks
        WHERE tid IS NOT NULL
    )
);
