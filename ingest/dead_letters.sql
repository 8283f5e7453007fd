CREATE SCHEMA IF NOT EXISTS lakegate;
CREATE TABLE IF NOT EXISTS lakegate.dead_letters (
  tenant text,
  group_id text NOT NULL,
  topic text NOT NULL,
  kafka_partition integer NOT NULL,
  kafka_offset bigint NOT NULL,
  kafka_timestamp timestamptz NOT NULL,
  key bytea,
  value bytea,
  headers bytea[] NOT NULL,
  reason text NOT NULL,
  failed_at timestamptz NOT NULL DEFAULT now(),
  replay boolean NOT NULL DEFAULT false
) WITH (tenant_column = 'tenant');
