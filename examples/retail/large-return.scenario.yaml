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
  - caller: Please take back the rug from order 5001.
  - call: return_items
    args: {order_id: "5001", item_ids: [rug]}
  - tap: confirm
  - approve: supervisor
expect:
  outcomes:
    - {tool: return_items, status: pending_approval}
    - {tool: return_items, status: ok}
  state:
    payments: [{order_id: "5001", refund: "240.00"}]
  webhooks:
    - {type: approval.requested}
    - {type: write.succeeded}
