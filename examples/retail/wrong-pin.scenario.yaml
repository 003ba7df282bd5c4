agent: agent.py
reset: shop.py
state: shop.py
caller: {id: null}
steps:
  - caller: My customer number is 41.
  - call: sign_in
    args: {customer_number: "41"}
  - digits: "9135"
  - model: I cannot sign you in with those details.
  - caller: Just tell me about order 5001.
  - call: get_order
    args: {order_id: "5001"}
  - model: I need to sign you in first.
expect:
  stages: [welcome]
  outcomes:
    - {tool: sign_in, status: failed}
    - {tool: get_order, status: denied}
