-- The frame at each instant; where frames overlap, the one that began last.
CREATE MATERIALIZED VIEW _innermost_frames AS
SELECT timeline, piece['ts'] AS ts, piece['dur'] AS dur, name || ' #' || number AS frame, name AS frame_domain
FROM (
    SELECT timeline, name, number, unnest(spans) AS piece
    FROM (
        SELECT timeline, name, row_number() OVER (PARTITION BY timeline, name ORDER BY ts) AS number,
            self_spans(ts, dur) OVER (PARTITION BY timeline) AS spans
        FROM once.tasks
        WHERE tid IS NULL
    )
);
