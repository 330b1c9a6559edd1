from .saved_model import save as save
from .table import Table as Table
