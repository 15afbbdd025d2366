# The public names. `__init__.py` reads this list too, and imports each on first use.
from labelmetric.classifiers.baselines import TunedExtraTrees as TunedExtraTrees
from labelmetric.classifiers.baselines import TunedLogistic as TunedLogistic
from labelmetric.classifiers.knn import KNN as KNN
from labelmetric.classifiers.knn import KNNRegressor as KNNRegressor
from labelmetric.classifiers.limic import LIMIC as LIMIC
from labelmetric.classifiers.lsmm import LSMM as LSMM
from labelmetric.classifiers.mimlsvm import MIMLSVM as MIMLSVM
from labelmetric.classifiers.mlknn import MLkNN as MLkNN
from labelmetric.classifiers.mmoc import MMOC as MMOC
from labelmetric.classifiers.plst import PLST as PLST
from labelmetric.classifiers.recommended import KernelNeighbors as KernelNeighbors
from labelmetric.classifiers.recommended import recommended as recommended
from labelmetric.classifiers.rivals.chains import ECC as ECC
from labelmetric.classifiers.rivals.chains import ClassifierChain as ClassifierChain
from labelmetric.classifiers.rivals.ibk import IBk as IBk
from labelmetric.classifiers.rivals.lift import LIFT as LIFT
from labelmetric.classifiers.rivals.powerset import LabelPowerset as LabelPowerset
from labelmetric.classifiers.rivals.powerset import RAkEL as RAkEL
from labelmetric.classifiers.rivals.relevance import BinaryRelevance as BinaryRelevance
from labelmetric.classifiers.rivals.relevance import ForestPerLabel as ForestPerLabel
from labelmetric.datasets.dataset import Dataset as Dataset
from labelmetric.datasets.loading import load as load
from labelmetric.deep.estimators import AttCNN as AttCNN
from labelmetric.deep.estimators import BiRDNN as BiRDNN
from labelmetric.errors import InputError as InputError
from labelmetric.evaluation.cross_validation import cross_validate as cross_validate
from labelmetric.evaluation.measures import evaluate as evaluate
from labelmetric.features.preprocessing import Preprocessor as Preprocessor
from labelmetric.features.table import TableFeatures as TableFeatures
from labelmetric.learners.bir import BiR as BiR
from labelmetric.learners.commu import COMMU as COMMU
from labelmetric.learners.commu_bound import generalization_bound as generalization_bound
from labelmetric.learners.cosine import Cosine as Cosine
from labelmetric.learners.lm import LM as LM
from labelmetric.learners.nje import NJE as NJE
from labelmetric.learners.original import Original as Original
from labelmetric.models.file import load_model as load_model
from labelmetric.models.model import Model as Model
from labelmetric.models.review import review as review
from labelmetric.models.training import fit as fit
from labelmetric.neighbors.search import nearest as nearest

__version__: str
EXPORTS: dict[str, str]
