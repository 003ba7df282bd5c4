agent: agent.py
reset: shop.py
state: shop.py
caller: {id: null}
steps:
  - caller: My customer number is 41.
  - call: sign_in
    args: {customer_number: "41"}
  - digits: "2468"
  - model: Thank you. How can I help?
  - caller: I want to return the vase from order 5002.
  - call: return_items
    args: {order_id: "5002", item_ids: [vase]}
  - model: That order is still on its way, so I cannot take it back yet.
expect:
  outcomes:
    - {tool: return_items, status: invalid_argument}
  not_heard: [Return the vase]
  state:
    payments: []
