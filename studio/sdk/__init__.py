"""Benchmark Studio from Python. See docs/python.md.

Importing this opens no database and changes nothing in the program that imports it.
"""

from studio.sdk.answers import BaseAnswer, Field, VerifiedField
from studio.sdk.benchmark import Benchmark
from studio.sdk.errors import KareninaError, StudioError, StudioWarning, VerificationBatchError
from studio.sdk.primitives import (
    SynonymMap, BooleanMatch, LiteralMatch, NumericExact, ExactMatch, OrderedMatch, ContainsAny, ContainsAll, RegexMatch, SemanticMatch, NumericTolerance, NumericRange, NumericMinimum, NumericMaximum, NumericGraded, NumericRangeGraded, NumericThresholdGraded, SetContainment, DateMatch, DateTolerance, DateRange, TraceRegex, TraceContains, TraceLength, FieldCheck, AllOf, AnyOf, AtLeastN, GroundTruthCase, ConditionalGroundTruth
)
from studio.sdk.results import VerificationResult, VerificationResultSet
from studio.sdk.rubrics import LLMRubricTrait, MetricRubricTrait, RegexRubricTrait, Rubric
from verification.configs.functions import QAOutput
from verification.configs.models import ModelConfig
from verification.configs.presets import (
    DBConfig,
    FewShotConfig,
    PromptConfig,
    QuestionFewShotConfig,
    VerificationConfig,
)

__all__ = ['AllOf', 'AnyOf', 'AtLeastN', 'BaseAnswer', 'Benchmark', 'BooleanMatch', 'ConditionalGroundTruth', 'ContainsAll', 'ContainsAny', 'DBConfig', 'DateMatch', 'DateRange', 'DateTolerance', 'ExactMatch', 'FewShotConfig', 'Field', 'FieldCheck', 'GroundTruthCase', 'KareninaError', 'LLMRubricTrait', 'LiteralMatch', 'MetricRubricTrait', 'ModelConfig', 'NumericExact', 'NumericGraded', 'NumericMaximum', 'NumericMinimum', 'NumericRange', 'NumericRangeGraded', 'NumericThresholdGraded', 'NumericTolerance', 'OrderedMatch', 'PromptConfig', 'QAOutput', 'QuestionFewShotConfig', 'RegexMatch', 'RegexRubricTrait', 'Rubric', 'SemanticMatch', 'SetContainment', 'StudioError', 'StudioWarning', 'SynonymMap', 'TraceContains', 'TraceLength', 'TraceRegex', 'VerificationBatchError', 'VerificationConfig', 'VerificationResult', 'VerificationResultSet', 'VerifiedField']
