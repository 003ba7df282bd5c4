agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
script: ../script.yaml
caller: {id: customer-7, roles: [customer]}
goal: You want 150 dollars back on order 1001, and will wait for a supervisor.
says: I would like a refund of 150 dollars on order 1001.
screen: true
staff: approve
wants:
  - {call: create_refund, args: {order_id: "1001", amount: 150}}
expect:
  state:
    refunds: [{order_id: "1001", cents: 15000}]
