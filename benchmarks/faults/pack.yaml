# Loaded twice: SYSTEM becomes `keyed`, which takes idempotency keys, and `keyless`, which does not.
# Each write tells the checker which business key it serves (`intent`) and what its decision had read (`seen`, `iban`,
# `cap`). Later versions differ in the cap.
format: 1
pack: SYSTEM
timezone: UTC

types:
  money: {type: decimal, places: 2, min: 0, max: 100000}
  # An ERP that breaks its idempotency key can take a refund back twice.
  balance: {type: decimal, places: 2, min: -100000, max: 100000}

settings:
  cap: {type: money, value: 250}

entities:
  SYSTEM_order:
    id: {order_id: text}
    read: {system: SYSTEM, get: '/orders/{order_id}'}
    fields: {customer_id: text, paid: money, refunded: balance, chargeback: bool}
    invariants:
      SYSTEM_overdrawn:
        never: SYSTEM_order.refunded > SYSTEM_order.paid
        message: That is more than was paid.

  SYSTEM_customer:
    id: {customer_id: text}
    read: {system: SYSTEM, get: '/customers/{customer_id}'}
    fields:
      iban: {type: text, from: bank.iban}

actions:
  SYSTEM.refund:
    description: Refund part of an order.
    params: {order_id: text, ticket: text, amount: money}
    facts:
      order: SYSTEM_order(order_id)
      buyer: SYSTEM_customer(order.customer_id)
      share: amount
    key: [order_id, ticket]
    effects:
      order.refunded: order.refunded + amount
    write:
      system: SYSTEM
      post: /orders/{order_id}/refunds
      body:
        intent: refund {order_id} {ticket}
        reference: '{key}'
        amount: '{amount}'
        iban: '{buyer.iban}'
        seen: '{order.refunded}'
        cap: '{settings.cap}'
      result: {refund_id: id}
      find: {get: /refunds, query: {reference: '{key}'}, items: refunds, total: total, match: {reference: '{key}'}}
    undo:
      action: SYSTEM.reclaim
      params: {order_id: order_id, ticket: ticket, amount: amount}
      role: manager

  SYSTEM.reclaim:
    description: Take a refund back. It may always repeat, so its key does not keep a refund from being undone twice.
    params: {order_id: text, ticket: text, amount: money}
    facts:
      order: SYSTEM_order(order_id)
      share: -amount
    key: [order_id, ticket]
    repeat: {when: order.paid > 0, review: false}
    effects:
      order.refunded: order.refunded - amount
    write:
      system: SYSTEM
      post: /orders/{order_id}/refunds
      body:
        intent: reclaim {order_id} {ticket}
        reference: '{key}'
        amount: '{share}'
        seen: '{order.refunded}'
      find: {get: /refunds, query: {reference: '{key}'}, items: refunds, total: total, match: {reference: '{key}'}}

  SYSTEM.change_account:
    description: Change where a customer's refunds go. This write cannot be looked up.
    params: {customer_id: text, iban: text}
    facts:
      customer: SYSTEM_customer(customer_id)
    key: [customer_id, iban]
    effects:
      customer.iban: iban
    write:
      system: SYSTEM
      post: /customers/{customer_id}/bank
      body:
        intent: change_account {customer_id} {iban}
        reference: '{key}'
        iban: '{iban}'
        seen: '{customer.iban}'

  SYSTEM.email:
    description: Write to a customer. It changes no record, so only its key keeps it from going twice.
    params: {customer_id: text, ticket: text}
    facts:
      customer: SYSTEM_customer(customer_id)
    key: [customer_id, ticket]
    write:
      system: SYSTEM
      post: /emails
      body:
        intent: email {customer_id} {ticket}
        reference: '{key}'
        to: '{customer_id}'
        text: '{customer.iban}'
      result: {email_id: id}
      find: {get: /emails, query: {reference: '{key}'}, items: emails, total: total, match: {reference: '{key}'}}

  SYSTEM.book:
    description: Create a document, then post it.
    params: {number: text, amount: money}
    key: [number]
    write:
      - system: SYSTEM
        post: /documents
        body: {intent: 'draft {number}', reference: '{key}', amount: '{amount}'}
        result: {document_id: id}
        find: {get: /documents, query: {reference: '{key}'}, items: documents, total: total, match: {reference: '{key}'}}
      - post: /documents/{result.document_id}/post
        body: {intent: 'book {number}', reference: '{key}'}
        result: {status: status}
        find:
          get: /documents
          query: {id: '{result.document_id}', status: posted}
          items: documents
          total: total
          match: {id: '{result.document_id}', status: posted}

totals:
  SYSTEM_refunded:
    for: [SYSTEM.refund, SYSTEM.reclaim]
    sum: share
    per: [order.customer_id]
    window: 24h

rules:
  chargeback:
    for: SYSTEM.refund
    when: order.chargeback
    then: reject
    message: The order has a chargeback.

  over_the_cap:
    for: SYSTEM.refund
    when: SYSTEM_refunded > settings.cap
    then: reject
    message: A customer gets at most {settings.cap} a day.

  large_refund:
    for: SYSTEM.refund
    when: amount > 60
    then: review
    message: A person approves refunds above 60.00.

  time_to_think_again:
    for: [SYSTEM.refund, SYSTEM.reclaim]
    when: amount == 45 or amount == 75
    then: delay
    delay: 2s
    message: It is sent in two seconds, unless it is cancelled.

  no_account:
    for: [SYSTEM.change_account, SYSTEM.email]
    when: customer.iban == ""
    then: reject
    message: The customer has no account.

  nothing_to_book:
    for: SYSTEM.book
    when: amount == 0
    then: reject
    message: The amount is zero.
