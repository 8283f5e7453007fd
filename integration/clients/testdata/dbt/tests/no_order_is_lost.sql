select tenant_id, id from {{ source('shop', 'orders') }}
except
select tenant_id, id from {{ ref('order_log') }}
