select id, day, region, amount * 100 as cents from {{ ref('payments') }}
