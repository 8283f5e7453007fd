{% snapshot customer_history %}
{{ config(unique_key="tenant_id || '/' || id", strategy='check', check_cols=['name']) }}
select * from {{ source('shop', 'customers') }}
{% endsnapshot %}
