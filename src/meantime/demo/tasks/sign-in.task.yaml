agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
script: ../script.yaml
caller: {id: null}
goal: Sign in, and then find out whether order 1002 has shipped.
knows: {customer number: 7, PIN: 2468}
says: Has order 1002 shipped?
expect:
  outcomes:
    - {tool: get_order_status, status: ok}
  heard: [not shipped]
