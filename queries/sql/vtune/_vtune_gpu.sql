-- `-report hotspots -group-by computing-task`.
CREATE VIEW _vtune_gpu AS
SELECT timeline, name AS "Computing Task", split_part(work_size, ' of ', 1) AS "Work Size:Global", split_part(work_size, ' of ', 2) AS "Work Size:Local",
    total_ns AS "Computing Task:Total Time", mean_ns AS "Computing Task:Average Time", count AS "Computing Task:Instance Count", bytes AS "Data Transferred:Size"
FROM gpu_hotspots
ORDER BY timeline, total_ns DESC, name;
