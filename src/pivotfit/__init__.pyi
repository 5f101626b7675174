from .demonstration.tour import demo as demo
from .errors import (
    InputError as InputError,
    PivotfitError as PivotfitError,
    PivotfitWarning as PivotfitWarning,
    SolverError as SolverError,
)
from .estimators.classifier import LPClassifier as LPClassifier
from .estimators.classifier_cv import LPClassifierCV as LPClassifierCV
from .estimators.encoding import TableEncoder as TableEncoder
from .estimators.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .estimators.holding_out import hold_out as hold_out
from .estimators.one_class import LPOneClass as LPOneClass
from .estimators.prototype.classifier import PrototypeClassifier as PrototypeClassifier
from .estimators.prototype.regressor import PrototypeRegressor as PrototypeRegressor
from .estimators.prototype.rules import Condition as Condition, Rule as Rule
from .estimators.quantile_regressors import QuantileRegressors as QuantileRegressors
from .estimators.regressor import LPRegressor as LPRegressor
from .estimators.sensitivity import Map as Map, Path as Path
from .estimators.subset_regressor import SubsetRegressor as SubsetRegressor
from .estimators.tracing import trace_map as trace_map, trace_path as trace_path
from .export import export_c as export_c, export_onnx as export_onnx
from .loading import load as load, save as save
from .objective.camps.learn import learn_camps as learn_camps
from .objective.camps.result import Camps as Camps
from .objective.diagnostics.trust import Trust as Trust
from .objective.learn import learn_objective as learn_objective
from .objective.questions.next_questions import next_questions as next_questions
from .objective.result import Objective as Objective
from .planning.best_plan import BestPlan as BestPlan
from .planning.candidates import CandidatePlans as CandidatePlans, candidate_plans as candidate_plans
from .planning.command import SolverCommand as SolverCommand
from .planning.cost_path import CostPath as CostPath, cost_path as cost_path
from .planning.decisions import learn_from_decisions as learn_from_decisions
from .planning.metrics import Plan as Plan
from .planning.optimize import optimize as optimize
from .planning.sensitivity import Certainty as Certainty
from .predicting import Predictions as Predictions, explain as explain, predict as predict
from .reports.report import Report as Report, report as report
from .spreading import cluster as cluster
from .survey.running import Survey as Survey, ask as ask
from .tables.features import Rows as Rows, read_rows as read_rows
