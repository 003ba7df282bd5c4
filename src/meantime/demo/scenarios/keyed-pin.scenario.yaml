agent: meantime.demo
lifespan: meantime.demo.fakes
reset: meantime.demo.fakes
state: meantime.demo.fakes
caller: {id: null}
steps:
  - caller: I am customer 7.
  - call: sign_in
    args: {customer_number: 7}
  - digits: 2468
  - model: Thank you, {result.name}.
expect:
  outcomes:
    - {tool: sign_in, status: ok}
  heard: [Please key in your four-digit PIN]
  max_silence: 1.5
