{{ config(materialized='materialized_view', indexes=[{'columns': ['month']}], grants={'select': ['acme']}) }}
select date_trunc('month', placed) as month, count(*) as orders from {{ source('shop', 'orders') }} group by 1
