"""Tools that are ready to attach, and the demo app."""

from toolwire_tools.calculator import CalculatorTool
from toolwire_tools.dates import Clock, DateTimeTool
from toolwire_tools.http_get import HttpGetOptions, HttpGetTool, Resolver
from toolwire_tools.json_extract import JsonExtractTool
from toolwire_tools.web_search import WebSearchOptions, WebSearchTool

__all__ = [
    "CalculatorTool",
    "Clock",
    "DateTimeTool",
    "HttpGetOptions",
    "HttpGetTool",
    "JsonExtractTool",
    "Resolver",
    "WebSearchOptions",
    "WebSearchTool",
]
