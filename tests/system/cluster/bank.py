"""A bank that pays every request, whatever its key, so that any repeat shows."""

import asyncio

from fastapi import FastAPI, HTTPException


class Bank:
    def __init__(self):
        self.payments = []
        # Customers whose requests stall until `go_on`: before anything is paid, or just after.
        self.stall_before, self.stall_after, self.stalled = set(), set(), set()
        self.go_on = asyncio.Event()
        self.app = FastAPI()
        self.app.get("/accounts/{customer}")(self._account)
        self.app.post("/refunds/{key}")(self._pay)
        self.app.get("/refunds/{key}")(self._find)

    async def _account(self, customer: str):
        await self._stall(customer, self.stall_before)

    async def _pay(self, key: str, customer: str, amount: int):
        self.payments.append({"key": key, "customer": customer, "amount": amount})
        await self._stall(customer, self.stall_after)
        return {"amount": amount}

    async def _find(self, key: str):
        for payment in self.payments:
            if payment["key"] == key:
                return {"amount": payment["amount"]}
        raise HTTPException(404)

    async def _stall(self, customer, among):
        if customer in among:
            self.stalled.add(customer)
            await self.go_on.wait()
