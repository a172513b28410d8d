"""The worked solutions, which are the oracle for the fast package."""

from lab2.course.courses import worked

cs4243, ece4580 = worked("cs4243"), worked("ece4580")
