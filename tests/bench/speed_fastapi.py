"""The service that one would write in Python, as a peer: project, rank by cosine, answer."""

import os

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response

TOP_K = 5

with np.load(os.environ["SPEED_MODEL"]) as arrays:
    MEAN, MATRIX, GALLERY = arrays["mean"], arrays["matrix"], arrays["gallery"]


async def identify(request: Request) -> Response:
    vector = np.array(orjson.loads(await request.body())["vector"], np.float32)
    projection = MATRIX @ (vector - MEAN)
    scores = GALLERY @ (projection / np.linalg.norm(projection))
    best = np.argpartition(scores, -TOP_K)[-TOP_K:]
    candidates = [{"subject": f"s{row}", "score": float(scores[row])}
                  for row in best[np.argsort(-scores[best])]]
    return Response(orjson.dumps({"candidates": candidates}), media_type="application/json")


app = FastAPI()
app.post("/identify")(identify)
