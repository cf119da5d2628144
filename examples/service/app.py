"""A web service that answers forecast requests from one saved forecaster."""

import os
from os import PathLike
from typing import Any

import pandas as pd
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

import prequent


class History(BaseModel):
    """Recent rows, with the columns that the forecaster was trained on."""

    rows: list[dict[str, int | float | str | None]] = Field(min_length=1, max_length=100_000)


def create_app(model: str | PathLike[str] | None = None) -> FastAPI:
    """Serve the given file, or the one that `PREQUENT_MODEL` names."""
    fitted = prequent.load(model or os.environ["PREQUENT_MODEL"])
    app = FastAPI(title=f"Forecasts from {fitted.name}")

    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        """One message, as for bad data. The default repeats the input, which may not be JSON."""
        first = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 422)

    @app.get("/model")
    def describe() -> dict[str, Any]:
        return {
            "forecaster": fitted.name,
            "horizon": fitted.task.horizon,
            "levels": fitted.task.levels,
            "quantiles": fitted.task.quantiles,
            "questions": {each.name: {each.kind: each.value} for each in fitted.task.questions},
            "columns": {column: role for role, column in fitted.data.roles},
        }

    # Not `async`, so FastAPI runs it in a thread pool. Threads can share a fitted forecaster.
    @app.post("/forecast")
    def forecast(history: History) -> dict[str, Any]:
        events: list[prequent.Event] = []
        frame = pd.DataFrame(history.rows)
        try:
            tables = {"forecasts": fitted.forecast(frame, on_event=events.append)}
            if fitted.task.questions:
                tables["answers"] = fitted.answers(frame)
        except prequent.InputError as error:
            raise HTTPException(422, str(error)) from None
        return {
            **{
                name: table.astype(object).where(table.notna(), None).to_dict("records")
                for name, table in tables.items()
            },
            "notes": [each.text for each in events if isinstance(each, prequent.Note)],
        }

    return app
