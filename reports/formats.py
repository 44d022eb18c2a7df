from ..models.formats import *
