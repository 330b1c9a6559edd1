from .hierarchical_f1 import HierarchicalF1 as HierarchicalF1
from .mean_reciprocal_rank import MeanReciprocalRank as MeanReciprocalRank
from .recall_at_k import RecallAtK as RecallAtK
from .tree_distance import TreeDistance as TreeDistance
