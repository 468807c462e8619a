"""What a planner may ask and assume, beyond the experiment's own plan. The form, the API and the command share it."""

from pydantic import BaseModel, ConfigDict, Field

MOST_DAYS = 364


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    days: int | None = Field(None, ge=1, le=MOST_DAYS, description="Also find the effect that these days can show.")
    users: int | None = Field(None, ge=2, le=10**10, description="Or the effect that these users, in all, can show.")
    power: float = Field(0.8, ge=0.5, le=0.999, description="How often a real effect of this size should ship.")
    trigger_rate: float | None = Field(
        None, gt=0, le=1, description="The share of searches that will trigger. History shows it only for a rule."
    )
    preference: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="For interleaving, the lead to find: 0.04, the default, is 52% to 48% of the credit.",
    )
    correlation: float = Field(0.8, ge=0, le=0.999, description="Within pairs, for the paired design's comparison.")
    baseline: float | None = Field(None, description="The primary metric's value, to plan without history.")
    std: float | None = Field(
        None, ge=1e-9, le=1e12, description="With a baseline: its standard deviation over users. A rate needs none."
    )
    weekly_users: int | None = Field(None, ge=1, le=10**10, description="With a baseline: unique users in a week.")
