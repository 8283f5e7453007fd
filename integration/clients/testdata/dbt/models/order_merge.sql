{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id', on_schema_change='append_new_columns') }}
select id, total {% if is_incremental() %}, placed {% endif %} from {{ ref('sales') }} where id > 2990
