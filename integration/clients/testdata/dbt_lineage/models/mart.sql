{{ config(materialized='table') }}
select region, sum(cents) as cents from {{ ref('ledger') }} group by 1
