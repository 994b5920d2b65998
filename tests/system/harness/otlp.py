"""Builders of OTLP/JSON, as dictionaries. Spans and traces are named by small numbers."""


def span_id(number):
    return f"{number:016x}"


def trace_id(number):
    return f"{number:032x}"


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{str: "stringValue", bool: "boolValue", float: "doubleValue"}[type(value)]: value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(number, parent=None, trace=1, attributes=None, links=(), **fields):
    """A span ends at the second of its number. `links` are (trace, span) pairs."""
    return {
        "traceId": trace_id(trace),
        "spanId": span_id(number),
        "parentSpanId": span_id(parent) if parent else "",
        "name": f"step {number}",
        "startTimeUnixNano": "1700000000123456789",
        "endTimeUnixNano": str((1700000000 + number) * 10**9),
        "attributes": key_values(attributes or {}),
        "links": [{"traceId": trace_id(t), "spanId": span_id(s)} for t, s in links],
        **fields,
    }


def request(*spans, service="planner"):
    resource = {"attributes": key_values({"service.name": service})}
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}], "resource": resource}]}
