"""The made-up sessions that `demo` plays: three days of work on a web shop."""

from subcon.demo.fake_client import Exchange, ToolUse

ROUNDING = "3f1c9a52-7d04-4b6e-9a11-5c2e8d7b0f34"
WEBHOOKS = "8b6e0d17-2c93-4f58-b7a4-e19d3c60a5f2"
EXPORT = "c47a2e90-51bd-4e36-8f0c-7a94b1d2e683"
TODAY = "e5d83b46-09fa-47c1-a2d7-64c0f9b8173e"

CORRECTION = "No: the ledger rounds tax per line, half-even. We must match it."

# Each is a session id, how many days ago it ran, and what was said.
SESSIONS = (
    (
        ROUNDING,
        9,
        (
            Exchange(
                "Invoice totals are a cent off from the ledger. Fix the tax rounding.",
                "I now round the tax once, on the invoice total.",
                [ToolUse("Edit", {"file_path": "shop/tax.py"}, "Updated.")],
            ),
            Exchange(
                CORRECTION,
                "Tax is now rounded per line with ROUND_HALF_EVEN, in line_tax(). Totals match.",
                [ToolUse("Edit", {"file_path": "shop/tax.py"}, "Updated.")],
            ),
        ),
    ),
    (
        WEBHOOKS,
        4,
        (
            Exchange(
                "Why do payment webhooks fail on staging?",
                "Staging still had the old signing secret. Use the one from the vault.",
                [
                    ToolUse(
                        "Bash", {"command": "cat staging.env"}, "WEBHOOK_SECRET=made-up-4f9Qx7Lm2"
                    )
                ],
            ),
        ),
    ),
    (
        EXPORT,
        1,
        (
            Exchange(
                "Add a CSV export of orders for the warehouse.",
                "The export works. Quoting of addresses is still open.",
                [
                    ToolUse("Write", {"file_path": "shop/export.py"}, "Created."),
                    ToolUse(
                        "TodoWrite",
                        {
                            "todos": [
                                {"content": "Quote addresses with commas", "status": "pending"}
                            ]
                        },
                        "Noted.",
                    ),
                ],
            ),
        ),
    ),
)
RELATED_PROMPT = "Add refunds. How should the tax on a refund be rounded for the ledger?"
UNRELATED_PROMPT = "Run the tests"
