{{ config(materialized='incremental', unique_key=['tenant_id', 'id']) }}
select tenant_id, id, total, placed from {{ ref('sales') }}
{% if is_incremental() %} where placed >= (select max(placed) from {{ this }}) {% endif %}
