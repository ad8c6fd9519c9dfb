-- Every figure of `tracelake diff`, or of `sql -r BEFORE -r AFTER`: those that changed first, then by the size of the change against the whole of its kind.
-- `basis` is what tells change from noise: `repeats`; for single runs, the error of `sampling`, or else only a `threshold`.
CREATE MATERIALIZED VIEW changes AS
WITH pairs AS (
    SELECT b.kind, b.name, b.unit, b.mean AS before, a.mean AS after, a.mean - b.mean AS change, greatest(a.whole, b.whole) AS whole,
        CASE WHEN a.runs + b.runs > 2 THEN 'repeats' WHEN a.step IS NOT NULL THEN 'sampling' ELSE 'threshold' END AS basis,
        -- A lone run varies as the other side's do, or else as a count does. Equal counts are still uncertain by their rounding.
        greatest(coalesce(b.variance, a.variance, b.mean * b.step), b.step * b.step / 6) / b.runs AS before_error,
        greatest(coalesce(a.variance, b.variance, a.mean * a.step), a.step * a.step / 6) / a.runs AS after_error,
        b.runs AS before_runs, a.runs AS after_runs
    FROM _sides b
    JOIN _sides a ON a.kind = b.kind AND a.name = b.name AND a.unit = b.unit
    WHERE b.cohort = 'before' AND a.cohort = 'after'
),
tested AS (
    SELECT *, sqrt(before_error + after_error) AS noise,
        CASE WHEN greatest(before, after) >= whole / 100 AND basis <> 'threshold' THEN t_test(
            change / greatest(sqrt(before_error + after_error), 1e-9),
            CASE
                WHEN basis = 'sampling' THEN 1e6
                WHEN least(before_runs, after_runs) = 1 OR before_error + after_error = 0 THEN before_runs + after_runs - 2
                ELSE power(before_error + after_error, 2) / (power(before_error, 2) / (before_runs - 1) + power(after_error, 2) / (after_runs - 1))
            END
        ) END AS own_p
    FROM pairs
),
corrected AS (
    SELECT *, CASE WHEN own_p IS NOT NULL THEN least(max(own_p * tests_left) OVER (ORDER BY own_p NULLS LAST), 1) END AS p_value
    FROM (SELECT *, count(own_p) OVER () + 1 - CAST(rank() OVER (ORDER BY own_p NULLS LAST) AS BIGINT) AS tests_left FROM tested)
)
SELECT kind, name, unit, before, after, change, 100 * change / nullif(before, 0) AS change_percent, noise, p_value, basis, verdict
FROM (
    SELECT *,
        CASE
            WHEN greatest(before, after) < whole / 100 OR abs(change) <= before * CASE basis WHEN 'repeats' THEN 0.02 ELSE 0.05 END THEN 'same'
            WHEN p_value >= 0.05 THEN 'same'
            WHEN change > 0 THEN 'worse'
            ELSE 'better'
        END AS verdict
    FROM corrected
)
ORDER BY verdict = 'same', abs(change) / nullif(whole, 0) DESC NULLS LAST, kind, name, unit;
