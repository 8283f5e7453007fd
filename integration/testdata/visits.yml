# In the manner of SQLFlow's files: the lake is attached by name, and variables have defaults.
commands:
  - name: extensions
    sql: INSTALL ducklake; LOAD ducklake;
  - name: lake
    sql: |
      ATTACH 'ducklake:catalog.ducklake' AS site (DATA_PATH 'data/');
      USE site;
  - name: table
    sql: |
      CREATE TABLE IF NOT EXISTS site.visits (id BIGINT, userId TEXT, city TEXT, timestamp TIMESTAMP);

pipeline:
  batch_size: {{ VISITS_BATCH|default(1) }}
  source:
    type: kafka
    kafka:
      brokers: [{{ VISITS_BROKERS }}]
      group_id: visits-1
      auto_offset_reset: earliest
      topics:
        - "visits"
  handler:
    type: 'handlers.InferredMemBatch'
    sql: |
      INSERT INTO site.visits
      SELECT id, userId, properties ->> 'city' AS city, CAST(timestamp AS TIMESTAMP) AS timestamp
      FROM batch;
  sink:
    type: noop
