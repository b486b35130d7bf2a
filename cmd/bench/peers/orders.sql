-- The orders' plan as a person would write it: bare casts, and no guards. JOB stands for the job's name.
INSERT INTO `JOB_target`
SELECT
  `$key`,
  `$timestamp`,
  `$headers`,
  order_id,
  CAST(TO_TIMESTAMP_LTZ(COALESCE(created_at_legacy, created_at), 3) AS TIMESTAMP(3)),
  CAST(customer_id AS BIGINT),
  quantity,
  CAST(total AS DECIMAL(12,4)),
  status,
  email,
  currency,
  'EU',
  shipping,
  items,
  attributes,
  CAST(priority AS BIGINT),
  gift
FROM `JOB_source`;
