-- Each thermometer, hottest first.
CREATE MATERIALIZED VIEW temperatures AS
SELECT timeline, nullif(scope, '') AS scope, name, coalesce(sum(value * dur) / nullif(sum(dur), 0), avg(value)) AS mean, min(value) AS min, max(value) AS max
FROM _measures
WHERE measure = 'temperature'
GROUP BY timeline, scope, name
ORDER BY timeline, max DESC, scope, name;
