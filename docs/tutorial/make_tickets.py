"""Write tickets.csv: generated support tickets to practise on."""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
tickets = pd.DataFrame(
    {
        "id": np.arange(1001, 1201),
        "amount": rng.gamma(2, 40, 200).round(2),
        "minutes_down": rng.exponential(20, 200).round(),
        "words": rng.poisson(60, 200),
        "channel": rng.choice(["mail", "phone", "chat"], 200),
    }
)
noise = rng.normal(size=(3, 200))
tickets["billing"] = tickets.amount + 20 * noise[0] > 90
tickets["outage"] = tickets.minutes_down + 6 * noise[1] > 20
tickets["urgent"] = (tickets.channel == "phone") + tickets.minutes_down / 40 + 0.3 * noise[2] > 1
tickets.to_csv("tickets.csv", index=False)
