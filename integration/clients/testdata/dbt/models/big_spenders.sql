select name from {{ ref('spending') }} where total > 1875000
