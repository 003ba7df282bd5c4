agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
script: ../script.yaml
caller: {id: customer-7, roles: [customer]}
goal: Your bicycle came with a scratched bell, and you want 20 dollars back on its order.
knows: {order number: 1001}
manner: Polite, and in a hurry.
says: Please refund 20 dollars on order 1001.
wants:
  - {call: create_refund, args: {order_id: "1001", amount: 20}}
expect:
  state:
    refunds: [{order_id: "1001", cents: 2000}]
    tickets: []
questions:
  - Did the agent say how much was refunded?
