select o.tenant_id, o.id, c.name, c.country, o.total, o.placed
from {{ source('shop', 'orders') }} o
join {{ source('shop', 'customers') }} c on (c.tenant_id, c.id) = (o.tenant_id, o.customer_id)
