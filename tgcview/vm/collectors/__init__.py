"""The phases of collection, and the policy that composes them."""
