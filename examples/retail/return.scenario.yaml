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
  - caller: I want to return the lamp and the kettle from order 5001.
  - call: return_items
    args: {order_id: "5001", item_ids: [lamp-white, kettle]}
  - press: 1
  - model: I have returned them, and the refund is on its way.
expect:
  stages: [welcome, orders]
  heard: ["Return the white lamp and the kettle, for a refund of 62 dollars and 50 cents?"]
  not_heard: [lamp-white]
  state:
    items: [rug]
    payments: [{order_id: "5001", refund: "62.50"}]
  webhooks:
    - {type: write.succeeded, data: {tool: return_items}}
