commands:
  - sql: CREATE TABLE IF NOT EXISTS events ({{ COLUMNS }})
pipeline:
  batch_size: {{ BATCH|default(1) }}
  source:
    kafka:
      brokers: [{{ BROKER }}]
      group_id: bench
      topics: [{{ TOPIC }}]
  handler:
    sql: INSERT INTO events SELECT {{ VALUES }} FROM batch
