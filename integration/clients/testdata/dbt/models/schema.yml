sources:
  - name: shop
    schema: public
    tables: [{name: orders}, {name: customers}]
models:
  - name: spending
    description: What each customer's orders came to
    columns:
      - name: name
        description: The customer
        data_tests: [unique, not_null]
      - name: country
        data_tests:
          - accepted_values: {arguments: {values: [FR, JP]}}
          - relationships: {arguments: {to: "ref('tax_rates')", field: country}}
