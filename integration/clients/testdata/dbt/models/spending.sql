{{ config(materialized='table', indexes=[{'columns': ['name']}]) }}
select s.tenant_id, s.name, s.country, sum(s.total) as total, max(t.rate) as rate
from {{ ref('sales') }} s left join {{ ref('tax_rates') }} t on t.country = s.country
group by 1, 2, 3
