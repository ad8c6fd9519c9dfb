-- For each timeline with samples: the chosen function, or a sentence on why there is none.
CREATE MATERIALIZED VIEW _function_choice AS
SELECT t.timeline, CASE WHEN m.choices = 1 THEN m.names[1] END AS function,
    CASE
        WHEN m.choices IS NULL THEN 'No sampled stack has a function named ' || chosen_function || '; `report hotspots` lists the names.'
        WHEN m.choices > 1 THEN m.choices || ' functions match ' || chosen_function || '; give one in full: '
            || array_to_string(m.names[1:8], ', ') || CASE WHEN m.choices > 8 THEN ', …' ELSE '.' END
    END AS refusal
FROM (SELECT DISTINCT timeline FROM chosen.functions) t
CROSS JOIN settings
LEFT JOIN (
    SELECT timeline, max(choices) AS choices, array_sort(array_agg(DISTINCT function)) AS names FROM _matching_functions GROUP BY timeline
) m ON m.timeline = t.timeline;
