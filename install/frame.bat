@echo off
rem Double-click this on Windows. It installs frame the first time, and opens its app.
title frame: keep this window open while you work
set PYTHON=py -3
py -3 -V >nul 2>nul || set PYTHON=python
%PYTHON% -V >nul 2>nul || (echo Install Python from python.org first, and then open this file again.& pause & exit /b 1)
%PYTHON% "%~dp0start.py" %* || pause
