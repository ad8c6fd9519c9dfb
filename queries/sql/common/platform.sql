-- What the sources say about the machine.
CREATE MATERIALIZED VIEW platform AS
SELECT timeline, concat_ws(' ', name, scope) AS fact, first_value(text ORDER BY metrics.value DESC, text) AS value
FROM chosen.metrics
WHERE section = 'platform'
GROUP BY timeline, name, scope
ORDER BY timeline, fact;
