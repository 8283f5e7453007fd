# Stores the events of `lakegate publish` for many tenants. docs/kafka.md walks through it.
commands:
  - name: make the table
    sql: |
      CREATE TABLE IF NOT EXISTS clicks (
        tenant_id VARCHAR,
        id BIGINT NOT NULL,
        happened TIMESTAMP,
        event VARCHAR,
        user_id VARCHAR,
        city VARCHAR,
        path VARCHAR
      );

pipeline:
  name: clicks
  flush_interval_seconds: {{ FLUSH_SECONDS|default(1) }}
  source:
    type: kafka
    kafka:
      brokers: [{{ KAFKA_BROKERS|default('localhost:9092') }}]
      group_id: lakegate-clicks
      topics: [clicks]
  handler:
    sql: |
      INSERT INTO clicks
      SELECT tenant_id, id, CAST(timestamp AS TIMESTAMP), event, userId, properties.city, properties.path
      FROM batch
